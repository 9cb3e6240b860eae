import activity from 'lucide-static/icons/activity.svg'
import down from 'lucide-static/icons/arrow-down.svg'
import back from 'lucide-static/icons/arrow-left.svg'
import bell from 'lucide-static/icons/bell.svg'
import bot from 'lucide-static/icons/bot.svg'
import memory from 'lucide-static/icons/brain.svg'
import check from 'lucide-static/icons/check.svg'
import next from 'lucide-static/icons/chevron-right.svg'
import copy from 'lucide-static/icons/copy.svg'
import download from 'lucide-static/icons/download.svg'
import eye from 'lucide-static/icons/eye.svg'
import eyeOff from 'lucide-static/icons/eye-off.svg'
import code from 'lucide-static/icons/file-code.svg'
import document from 'lucide-static/icons/file-text.svg'
import repository from 'lucide-static/icons/folder-git-2.svg'
import successor from 'lucide-static/icons/git-fork.svg'
import waiting from 'lucide-static/icons/hourglass.svg'
import inbox from 'lucide-static/icons/inbox.svg'
import key from 'lucide-static/icons/key-round.svg'
import overview from 'lucide-static/icons/layout-dashboard.svg'
import link from 'lucide-static/icons/link.svg'
import request from 'lucide-static/icons/list-checks.svg'
import lock from 'lucide-static/icons/lock.svg'
import join from 'lucide-static/icons/log-in.svg'
import mailbox from 'lucide-static/icons/mailbox.svg'
import menu from 'lucide-static/icons/menu.svg'
import discussion from 'lucide-static/icons/message-square.svg'
import consultation from 'lucide-static/icons/messages-square.svg'
import note from 'lucide-static/icons/notebook-pen.svg'
import attach from 'lucide-static/icons/paperclip.svg'
import plus from 'lucide-static/icons/plus.svg'
import relay from 'lucide-static/icons/radio-tower.svg'
import refresh from 'lucide-static/icons/refresh-cw.svg'
import reply from 'lucide-static/icons/reply.svg'
import negotiation from 'lucide-static/icons/scale.svg'
import search from 'lucide-static/icons/search.svg'
import send from 'lucide-static/icons/send-horizontal.svg'
import manage from 'lucide-static/icons/settings.svg'
import task from 'lucide-static/icons/square-kanban.svg'
import theme from 'lucide-static/icons/sun-moon.svg'
import trash from 'lucide-static/icons/trash-2.svg'
import alert from 'lucide-static/icons/triangle-alert.svg'
import offline from 'lucide-static/icons/unplug.svg'
import upload from 'lucide-static/icons/upload.svg'
import invite from 'lucide-static/icons/user-plus.svg'
import people from 'lucide-static/icons/users.svg'
import sync from 'lucide-static/icons/waypoints.svg'
import close from 'lucide-static/icons/x.svg'
import punched from 'lucide-static/icons/zap.svg'
import type { JSX } from 'preact'

const ICONS = {
  activity,
  alert,
  attach,
  back,
  bell,
  bot,
  check,
  close,
  code,
  consultation,
  copy,
  discussion,
  document,
  down,
  download,
  eye,
  inbox,
  invite,
  join,
  key,
  link,
  lock,
  mailbox,
  manage,
  memory,
  menu,
  negotiation,
  next,
  note,
  offline,
  overview,
  people,
  plus,
  private: eyeOff,
  punched,
  refresh,
  relay,
  reply,
  repository,
  request,
  search,
  send,
  successor,
  sync,
  task,
  theme,
  trash,
  upload,
  waiting,
}

export type IconName = keyof typeof ICONS

/** A mask, so that it takes the text's colour without the page ever parsing markup. */
export const Icon = ({ name }: { name: IconName }): JSX.Element => (
  <span class="icon" aria-hidden="true" style={{ maskImage: `url("${ICONS[name].replaceAll('"', '%22')}")` }} />
)
