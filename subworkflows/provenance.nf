// What ran, with which settings.

def runJson(options, samples, versions, images) {
    def failed = samples.collectMany { sample -> sample.failed.collect { caller -> [sample: sample.name, caller: caller] } }
    def parameters = options.findAll { name, value -> value != null && name != 'trace_report_suffix' }.collectEntries { name, value ->
        [name, value instanceof Path ? value.toUriString() : value instanceof List ? value.join(',') ?: 'none' : value]
    }
    def json = groovy.json.JsonOutput.toJson([parameters: parameters, versions: versions, images: images, failed_callers: failed])
    groovy.json.JsonOutput.prettyPrint(json) + '\n'
}

def versionsYaml(versions) {
    versions.collect { tool, version -> "${tool}: ${groovy.json.JsonOutput.toJson(version.toString())}\n" }.join('')
}

workflow PROVENANCE {
    take:
    ch_samples   // one list of [name:, failed: callers]
    ch_versions  // maps of [tool: version]
    ch_images    // one map of [caller: image]
    options

    main:
    ch_all = ch_versions.toList().map { maps -> (maps.sum([:]) + [nextflow: nextflow.version.toString()]).sort() }
    ch_run = ch_samples
        .merge(ch_all, ch_images) { samples, versions, images -> runJson(options, samples, versions, images) }
        .collectFile(name: 'run.json')
        .first()
    // No samples come after a failure, when writing a file would add an error of its own.
    ch_yaml = ch_samples
        .merge(ch_all) { _samples, versions -> versionsYaml(versions) }
        .collectFile(name: 'sv_weave_software_mqc_versions.yml')

    emit:
    run = ch_run
    results = ch_run.mix(ch_yaml).map { path -> ["pipeline_info/${path.name}", path] }
}
