// Loaded into a daemon by the soak. On SIGUSR2 it collects garbage and prints how many bytes are still in use.
process.on('SIGUSR2', () => {
  globalThis.gc()
  const { heapUsed, external } = process.memoryUsage()
  console.log(heapUsed + external)
})
