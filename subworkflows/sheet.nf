// [rows as JSON, files] for `sv-weave pipeline link-sheet`. Nextflow hashes a task's files in no order, so the rows
// name their sources: otherwise -resume would not notice two samples' files being swapped.
def taskSheet(samples) {
    def rows = samples.collectMany { sample -> sample.files.collect { caller, path -> [sample.name, caller, path] } }
    def named = rows.collect { name, caller, path -> [name, caller, path.toUriString()] }
    [groovy.json.JsonOutput.toJson(named), rows.collect { row -> row[2] }]
}

def withTruth(samples) {
    samples.findAll { sample -> sample.files.truth }
}

def withoutTruthFiles(samples) {
    samples.collect { sample -> sample + [files: sample.files.findAll { caller, _path -> caller != 'truth' }] }
}
