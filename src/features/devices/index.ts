import { defineFeature, onEntry } from '../../host/feature.ts'
import { backup, restore } from './backup.ts'
import { kinship } from './kinship.ts'
import { deviceLink } from './linking.ts'
import { passKind, withdrawPass } from './passes.ts'
import { fileRevocations } from './revocations.ts'
import { deviceList, deviceRevoke } from './roll.ts'

export const devices = defineFeature({
  kinds: [passKind],
  filers: [fileRevocations],
  operations: [deviceLink, deviceList, deviceRevoke, backup, restore],
  watchers: [onEntry(passKind, (host, room) => room === host.privateRoom && host.service(kinship).chore.stir(room))],
  start: host => void host.service(kinship),
  beforeDrop: withdrawPass,
})
