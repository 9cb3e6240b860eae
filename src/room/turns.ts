/** Runs tasks one after another. */
export class Turns {
  #last: Promise<unknown> = Promise.resolve()

  take<T>(task: () => Promise<T>): Promise<T> {
    const done = this.#last.then(task)
    this.#last = done.catch(() => {})
    return done
  }
}

export interface Job<Input, Output> {
  input: Input
  resolve(output: Output): void
  reject(error: unknown): void
}

/** Gathers the jobs that wait for one turn, so that they share it. */
export class Batches<Input, Output> {
  #waiting: Job<Input, Output>[] = []

  /** `work` settles the jobs that it does, and returns those that it leaves for the next turn. */
  constructor(
    private readonly turn: (task: () => Promise<void>) => Promise<void>,
    private readonly work: (jobs: Job<Input, Output>[]) => Promise<Job<Input, Output>[]>,
  ) {}

  add(input: Input): Promise<Output> {
    return new Promise((resolve, reject) => {
      if (this.#waiting.push({ input, resolve, reject }) === 1) this.#schedule()
    })
  }

  #schedule(): void {
    let jobs: Job<Input, Output>[] | undefined
    const task = async (): Promise<void> => {
      jobs = this.#waiting.splice(0)
      const left = await this.work(jobs)
      if (left.length > 0 && this.#waiting.length === 0) this.#schedule()
      this.#waiting = left.concat(this.#waiting)
    }
    this.turn(task).catch(error => {
      for (const job of jobs ?? this.#waiting.splice(0)) job.reject(error)
    })
  }
}
