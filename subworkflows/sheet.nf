// [samples as JSON, files] for `sv-weave pipeline link-sheet`. Nextflow hashes a task's files in no order, so the JSON
// names their sources: otherwise -resume would not notice two samples' files being swapped.
def taskSheet(samples) {
    def described = samples.collect { sample ->
        [
            name: sample.name,
            sex: sample.sex ?: '',
            files: sample.files.collectEntries { caller, path -> [caller, path.toUriString()] },
            reads: sample.reads.collect { path -> path.toUriString() },
        ]
    }
    [groovy.json.JsonOutput.toJson(described), samples.collectMany { sample -> sample.files.values().toList() + sample.reads }]
}

def withTruth(samples) {
    samples.findAll { sample -> sample.files.truth }
}

def withoutTruthFiles(samples) {
    samples.collect { sample -> sample + [files: sample.files.findAll { caller, _path -> caller != 'truth' }] }
}

// For the tasks that read many samples at once, and need only their calls.
def withoutReads(samples) {
    samples.collect { sample -> sample + [reads: []] }
}
