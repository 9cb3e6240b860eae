// The page's types reach this file, so it imports nothing.

/** One thing said twice. An agent is told tools and arguments, which mean nothing to a person in the dashboard. */
export class Wording {
  constructor(
    readonly agent: string,
    readonly person: string,
  ) {}

  toString(): string {
    return this.agent
  }
}

/** A string is for both readers. */
export type Words = string | Wording

export const forAgent = (said: Words): string => (typeof said === 'string' ? said : said.agent)

/** A sentence that is only for agents leaves a space behind. */
export const forPerson = (said: Words): string => (typeof said === 'string' ? said : said.person.trim())

const personPart = (part: Words | number): string => (part instanceof Wording ? part.person : String(part))

/** The command line and the library are given the agent's wording. */
export const either = (agent: string, person: Words = ''): Wording => new Wording(agent, personPart(person))

/** A template whose parts may differ by reader. */
export const words = (texts: TemplateStringsArray, ...parts: (Words | number)[]): Wording =>
  new Wording(String.raw({ raw: texts }, ...parts), String.raw({ raw: texts }, ...parts.map(personPart)))
