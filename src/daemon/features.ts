import { FEATURES } from '../features/index.ts'
import { hooks } from '../harness/hooks/index.ts'
import { residents } from '../harness/residents/index.ts'

/** A real daemon's features: the portable ones, and those that start programs on this machine. */
export const DAEMON_FEATURES = [...FEATURES, residents, hooks] as const
