include { READ_SHEET } from '../modules/read_sheet'
include { SIMULATE } from '../modules/simulate'
include { IMAGES as CORE_IMAGE ; IMAGES as TOOL_IMAGES } from './images'
include { checkedFile } from './paths'
include { clearResults } from './results'

// -resume does not see what a script imports, so every core process takes this digest as an input.
def codeDigest() {
    def sources = files("${moduleDir}/../bin/svweave/**").findAll { path -> path.parent.name != '__pycache__' }
    sources.sort().collect { path -> path.bytes.md5() }.join('').md5()
}

def locate(entry, sheet) {
    def path = entry.path.contains('://') ? file(entry.path, glob: false) : sheet.resolveSibling(entry.path).normalize()
    checkedFile(path, "${sheet.toUriString()}, line ${entry.line}")
}

// A caller whose file is in the sheet is not run again.
def readSamples(json, sheet, callers) {
    new groovy.json.JsonSlurper().parseText(json.text).collect { sample ->
        [
            meta: [id: sample.id, name: sample.name, sex: sample.sex],
            bam: sample.bam ? locate(sample.bam, sheet) : null,
            lanes: sample.lanes.collect { pair -> pair.collect { entry -> locate(entry, sheet) } },
            files: sample.files.collectEntries { caller, entry -> [caller, locate(entry, sheet)] },
            has_reads: sample.bam || sample.lanes,
            callers: sample.bam || sample.lanes ? callers - sample.files.keySet() : [],
        ]
    }
}

def checkSamples(samples, options) {
    def sequenced = samples.find { sample -> sample.has_reads }
    if (sequenced && !options.fasta && !options.simulate) {
        error("${sequenced.meta.name} has reads in the sheet, which need a reference. Give --fasta.")
    }
    def trainable = options.model || samples.any { sample -> sample.files.truth }
    if (!trainable && (options.method != 'evidence' || options.known_sites)) {
        error('--method and --known_sites apply to training, and the sheet has no truth set. Add truth rows, or leave them out.')
    }
    if (sequenced && !workflow.containerEngine && !workflow.profile.contains('awsbatch')) {
        log.warn('No container profile, such as -profile docker: the aligner and the callers must be on PATH.')
    }
}

def startRun(json, sheet, options) {
    try {
        def samples = readSamples(json, sheet, options.callers)
        checkSamples(samples, options)
        def inputs = [options.values(), samples.collect { sample -> [sample.bam, sample.lanes, sample.files.values()] }]
        clearResults(options.outdir, leaves(inputs).findAll { value -> value instanceof Path })
        return samples
    }
    catch (Exception failure) {
        // Inside an operator, Nextflow wraps an error() from an included function, and would hide its message.
        error(failure.message ?: failure.cause.message)
    }
}

// Groovy's own flatten would split a path into its names.
def leaves(value) {
    value instanceof Collection ? value.collectMany { item -> leaves(item) } : [value]
}

def neededImages(samples, options) {
    def sequenced = samples.findAll { sample -> sample.has_reads }
    sequenced.collectMany { sample -> ['bwa'] + sample.callers + (options.skip_genotyping ? [] : ['delly']) }
}

workflow INPUTS {
    take:
    options

    main:
    def action = workflow.containerEngine == 'docker' && !options.registry ? 'build' : null
    ch_core = CORE_IMAGE(channel.of('core'), options.registry, action).map { all -> [image: all.core, code: codeDigest()] }

    ch_sheet = channel.value(options.input ?: [])
    ch_fasta = channel.value(options.fasta ?: [])
    if (options.simulate) {
        SIMULATE(workflow.containerEngine ? 'reads' : 'calls', ch_core)
        ch_sheet = SIMULATE.out.folder.map { folder -> folder.resolve('sheet.csv') }
        ch_fasta = SIMULATE.out.folder.map { folder -> folder.resolve('reference.fa') }
    }

    ch_samples = READ_SHEET(ch_sheet, ch_core)
        .combine(ch_sheet)
        .map { pair -> startRun(pair[0], pair[1], options) }
        .first()
    TOOL_IMAGES(ch_samples.flatMap { all -> neededImages(all, options) }, options.registry, action)

    emit:
    samples = ch_samples.flatMap { all -> all }  // maps, as readSamples makes them
    fasta = ch_fasta                             // a file, or []
    core = ch_core                               // [image:, code:]
    images = TOOL_IMAGES.out                     // [name: image]
}
