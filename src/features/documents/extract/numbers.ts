import { format, getFormatDateInfo, isDateFormat } from 'numfmt'

/** A file from an old Mac counts its days from 1904. */
const DAYS_TO_1904 = 1462

/** As a sheet or a chart shows it. But 03/04/25 is a different day in different countries, so a whole date is written year first. */
export function numberText(value: number, pattern: string, from1904: boolean): string {
  // A float has more digits than Excel keeps, and "General" would round a long number to the width of a column.
  if (/^(general|@)$/i.test(pattern)) return String(Number(value.toPrecision(15)))
  if (!isDateFormat(pattern)) return format(pattern, value, { throws: false, invalid: String(value) })
  const { year, month, day, hours, seconds } = getFormatDateInfo(pattern)
  const shown = year && day ? `yyyy-mm-dd${hours ? ' hh:mm' : ''}${seconds ? ':ss' : ''}` : pattern
  return format(shown, value + (from1904 && (year || month || day) ? DAYS_TO_1904 : 0))
}
