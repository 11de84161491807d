// The results folder holds one run's results, never a mixture.

def resultNames() {
    [
        'alignments', 'calls', 'diagnosis', 'evaluation', 'fused', 'multiqc', 'qc',
        'assays.tsv', 'cohort.vcf.gz', 'cohort.vcf.gz.csi', 'cohort.vcf.gz.tbi', 'model.json', 'order.csv',
        'report.html', 'targets.tsv', 'pipeline_info/run.json', 'pipeline_info/targets.md5',
    ]
}

// Removes an earlier run's results, unless that would cost the user an input, the lab's results or files of their own.
def clearResults(outdir, inputs) {
    def earlier = resultNames().collect { name -> outdir.resolve(name) }.findAll { path -> path.exists() }
    def marker = outdir.resolve('pipeline_info/sv-weave')
    if (earlier && !marker.exists()) {
        error("${earlier[0].toUriString()} is not from this pipeline, and would be overwritten. Choose another --outdir.")
    }
    def needed = earlier ? inputs.find { input -> earlier.any { path -> realName(input).startsWith(realName(path)) } } : null
    if (needed) {
        error("${needed.toUriString()} is an input, and this run would replace it. Choose another --outdir.")
    }
    def targets = outdir.resolve('targets.tsv')
    def checksum = outdir.resolve('pipeline_info/targets.md5')
    if (targets.exists() && checksum.exists() && targets.bytes.md5() != checksum.text.trim()) {
        error("${targets.toUriString()} has been edited, and this run would replace it. Rename it, or choose another --outdir.")
    }
    earlier.each { path -> path.isDirectory() ? path.deleteDir() : path.delete() }
    marker.parent.mkdirs()
    marker.text = 'Each run of sv-weave replaces its results in the folder above.\n'
}

def realName(path) {
    (path.scheme == 'file' ? path.toRealPath() : path).toUriString() + '/'
}

// For the report: what ran, with which settings.
def describeRun(options, samples, images) {
    def failed = samples.collectMany { sample -> sample.failed.collect { caller -> [sample: sample.name, caller: caller] } }
    def parameters = options.findAll { _name, value -> value != null }.collectEntries { name, value ->
        [name, value instanceof Path ? value.toUriString() : value instanceof List ? value.join(',') : value]
    }
    def versions = ['sv-weave': workflow.manifest.version, nextflow: nextflow.version.toString()] + images
    def json = groovy.json.JsonOutput.toJson([parameters: parameters, versions: versions, failed_callers: failed])
    groovy.json.JsonOutput.prettyPrint(json)
}
