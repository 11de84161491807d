// One run at a time in a results folder. File locks do not work on S3 or on every cluster, so each run keeps a file
// in pipeline_info/running, named after its process and machine, and rewrites it every minute.

// Such as 4242@node7.
def processName() {
    java.lang.management.ManagementFactory.runtimeMXBean.name
}

// A killed run's lock lapses after five minutes, or at once on the same machine. A zombie process has no command line.
def isHeld(lock) {
    def owner = lock.name.tokenize('@')
    def isLocal = owner[1] == processName().tokenize('@')[1]
    def isDead = isLocal && ProcessHandle.of(owner[0] as Long).flatMap { handle -> handle.info().commandLine() }.isEmpty()
    !isDead && System.currentTimeMillis() - lock.lastModified() < 300_000
}

def otherLocks(lock) {
    def locks = lock.parent.listFiles().findAll { other -> other.name ==~ /\d+@.+/ && other.name != lock.name }
    locks.findAll { other -> !isHeld(other) }.each { other -> other.delete() }
    locks.findAll { other -> other.exists() }
}

def lockResults(outdir) {
    def lock = outdir.resolve("pipeline_info/running/${processName()}")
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
        error("Another run is writing to ${outdir.toUriString()} (process ${others[0].name.replace('@', ' on ')}). Wait for it, or choose another --outdir.")
    }
    def renewing = java.util.concurrent.Executors.newSingleThreadScheduledExecutor()
    renewing.scheduleWithFixedDelay({ lock.text = text }, 1, 1, java.util.concurrent.TimeUnit.MINUTES)
    workflow.onComplete = {
        renewing.shutdownNow()
        lock.delete()
    }
}
