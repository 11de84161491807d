// One run at a time in a results folder. File locks do not work on S3 or on every cluster, so each run keeps a file
// in pipeline_info/running, named after its process and machine, and rewrites it every minute.

def lockName(handle) {
    "${handle.pid()}-${handle.info().startInstant().get().epochSecond}@${machineName()}".toString()
}

def machineName() {
    java.lang.management.ManagementFactory.runtimeMXBean.name.tokenize('@')[1]
}

// A killed run's lock lapses at once on the same machine, and after five minutes on another.
def isHeld(lock) {
    if (!lock.name.endsWith("@${machineName()}")) {
        return System.currentTimeMillis() - lock.lastModified() < 300_000
    }
    ProcessHandle.of(lock.name.tokenize('-')[0] as Long).filter { handle -> lockName(handle) == lock.name }.isPresent()
}

def otherLocks(lock) {
    def locks = lock.parent.listFiles().findAll { other -> other.name ==~ /\d+-\d+@.+/ && other.name != lock.name }
    locks.findAll { other -> !isHeld(other) }.each { other -> other.delete() }
    locks.findAll { other -> other.exists() }
}

def lockResults(outdir) {
    def lock = outdir.resolve("pipeline_info/running/${lockName(ProcessHandle.current())}")
    def text = "${workflow.runName}\n"
    lock.parent.mkdirs()
    lock.text = text
    def others = otherLocks(lock)
    // Of two runs that start together, the one with the first name waits for the other to give way.
    if (others && others.every { other -> lock.name < other.name }) {
        sleep(2_000)
        others = otherLocks(lock)
    }
    if (others) {
        lock.delete()
        error("Another run is writing to ${outdir.toUriString()} (process ${others[0].name.replaceFirst(/-\d+@/, ' on ')}). Wait for it, or choose another --outdir.")
    }
    def renewing = java.util.concurrent.Executors.newSingleThreadScheduledExecutor()
    renewing.scheduleWithFixedDelay({ lock.text = text }, 1, 1, java.util.concurrent.TimeUnit.MINUTES)
    workflow.onComplete = {
        renewing.shutdownNow()
        lock.delete()
    }
}
