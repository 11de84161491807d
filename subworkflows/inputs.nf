include { READ_SHEET } from '../modules/read_sheet'
include { SIMULATE } from '../modules/simulate'
include { IMAGES as CORE_IMAGE ; IMAGES as TOOL_IMAGES } from './images'
include { beside ; checkedFile } from './paths'
include { checkResults } from './publish'

// -resume does not see what a script imports, so every core process takes this digest as an input.
def codeDigest() {
    def sources = files("${moduleDir}/../bin/svweave/**").findAll { path -> path.parent.name != '__pycache__' }
    sources.sort().collect { path -> path.bytes.md5() }.join('').md5()
}

// A relative path starts at the sheet. In a sheet of sarek's, it may instead start where Nextflow was launched.
def locate(entry, sheet, sample) {
    def absolute = entry.path.contains('://') || entry.path.startsWith('/')
    def path = absolute ? file(entry.path, glob: false) : sheet.resolveSibling(entry.path).normalize()
    checkedFile(sample.patient && !path.exists() ? file(entry.path, glob: false) : path, "${sheet.toUriString()}, line ${entry.line}")
}

// As for htslib, an index that is older than its BAM is stale.
def freshIndex(bam) {
    def indexes = bam.extension == 'bam' ? beside(bam, ['bai', 'csi']) + [bam.resolveSibling("${bam.baseName}.bai")] : []
    indexes.find { index -> index.exists() && index.lastModified() >= bam.lastModified() }
}

// A caller whose file is in the sheet is not run again. With no caller to run, an indexed BAM is read where it is.
def readSample(sample, sheet, options) {
    def bam = sample.bam ? locate(sample.bam, sheet, sample) : null
    def callers = sample.bam || sample.lanes ? options.callers - sample.files.keySet() : []
    [
        meta: [id: sample.id, name: sample.name, sex: sample.sex],
        bam: bam,
        index: bam && !callers && !options.realign ? freshIndex(bam) : null,
        lanes: sample.lanes.collect { lane -> lane.collect { entry -> locate(entry, sheet, sample) } },
        files: sample.files.collectEntries { caller, entry -> [caller, locate(entry, sheet, sample)] },
        has_reads: sample.bam || sample.lanes,
        callers: callers,
    ]
}

def needsTools(sample) {
    sample.has_reads && !sample.index
}

def checkSamples(samples, options) {
    def sequenced = samples.find { sample -> sample.has_reads }
    if (sequenced && !options.fasta && !options.simulate) {
        error("${sequenced.meta.name} has reads in the sheet, which need a reference. Give --fasta.")
    }
    if (options.catalog && !sequenced) {
        error('--catalog is genotyped from reads, and the sheet has none. Add FASTQ, BAM or CRAM files, or leave it out.')
    }
    def unread = samples.find { sample -> !sample.has_reads }
    if (options.add_to_cohort && unread) {
        error("--add_to_cohort genotypes from reads, and ${unread.meta.name} has none. Add its reads, or remove its rows.")
    }
    def uncalled = samples.find { sample -> !sample.callers && !(sample.files.keySet() - ['truth']) }
    if (uncalled && !options.catalog && !options.add_to_cohort) {
        error("With --callers none, ${uncalled.meta.name} would have no calls. Give --catalog, or add callers' files to the sheet.")
    }
    def trainable = options.model || samples.any { sample -> sample.files.truth }
    if (!trainable && (options.method != 'evidence' || options.known_sites)) {
        error('--method and --known_sites apply to training, and the sheet has no truth set. Add truth rows, or leave them out.')
    }
    if (samples.any { sample -> needsTools(sample) } && !workflow.containerEngine && !workflow.profile.contains('awsbatch')) {
        log.warn('No container profile, such as -profile docker: samtools, BWA and the callers must be on PATH, as far as they are needed.')
    }
}

def inputFiles(samples, options) {
    def given = [options.findAll { name, _value -> name != 'outdir' }.values(), samples.collect { sample -> [sample.bam, sample.lanes, sample.files.values()] }]
    leaves(given).findAll { value -> value instanceof Path }
}

def expectedResults(samples, options) {
    def aligned = samples.findAll { sample -> options.save_alignments && (sample.lanes || (sample.bam && options.realign)) }
    def trains = !options.model && !options.add_to_cohort && samples.any { sample -> sample.files.truth }
    def others = (options.add_to_cohort ? [] : ['report.html']) + (trains ? ['model.json'] : [])
    ['cohort.vcf.gz', 'cohort.tsv'] + others + aligned.collect { sample -> "alignments/${sample.meta.id}.bam" }
}

def checkedSamples(rows, sheet, options) {
    try {
        def samples = rows.collect { sample -> readSample(sample, sheet, options) }
        checkSamples(samples, options)
        checkResults(options.outdir, workflow.stubRun ? [] : expectedResults(samples, options), inputFiles(samples, options))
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

def neededImages(samples) {
    samples.findAll { sample -> needsTools(sample) }.collectMany { sample -> ['bwa'] + sample.callers }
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

    ch_read = READ_SHEET(ch_sheet, options.ped ?: [], ch_core).map { json -> new groovy.json.JsonSlurper().parseText(json.getText('UTF-8')) }
    // In a closure of merge, an error's message would be lost.
    ch_samples = ch_read.combine(ch_sheet).map { read, sheet -> checkedSamples(read.samples, sheet, options) }.first()
    TOOL_IMAGES(ch_samples.flatMap { all -> neededImages(all) }, options.registry, action)

    emit:
    samples = ch_samples.flatMap { all -> all }  // maps, as readSample makes them
    fasta = ch_fasta                             // a file, or []
    core = ch_core                               // [image:, code:]
    images = TOOL_IMAGES.out                     // [name: image]
    versions = ch_read.map { read -> read.versions }
    files = ch_samples.map { all -> inputFiles(all, options) }  // one list of the user's files
}
