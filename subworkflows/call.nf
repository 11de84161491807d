include { BREAKDANCER } from '../modules/callers/breakdancer'
include { BREAKSEQ2 } from '../modules/callers/breakseq2'
include { CNMOPS } from '../modules/callers/cnmops'
include { CNVNATOR } from '../modules/callers/cnvnator'
include { CNVPYTOR } from '../modules/callers/cnvpytor'
include { DELLY } from '../modules/callers/delly'
include { DYSGU } from '../modules/callers/dysgu'
include { GRIDSS } from '../modules/callers/gridss'
include { HYDRA } from '../modules/callers/hydra'
include { LUMPY } from '../modules/callers/lumpy'
include { MANTA } from '../modules/callers/manta'
include { TIDDIT } from '../modules/callers/tiddit'
include { CHECK_CALLS } from '../modules/check_calls'
include { versionMap } from './images'

def jobs(ch_jobs, caller) {
    ch_jobs.filter { callers, _job -> caller in callers }.map { _callers, job -> job }
}

def image(ch_images, caller) {
    ch_images.map { images -> images[caller] }
}

def breakseqLibrary(gff) {
    def insertions = gff?.resolveSibling("${gff?.baseName}.ins")
    [gff ?: [], insertions?.exists() ? insertions : []]
}

def withCalls(sample, made) {
    def failed = sample.callers - made.keySet()
    failed.each { caller -> log.warn("${caller} failed on ${sample.meta.name}, and counts as not run.") }
    if (failed && (sample.files + made).keySet().every { caller -> caller == 'truth' }) {
        error("Every caller failed on ${sample.meta.name}: ${failed.join(', ')}. Run without --skip_failed_callers to see why.")
    }
    [name: sample.meta.name, files: (sample.files + made).sort(), failed: failed]
}

workflow CALL {
    take:
    ch_samples     // as INPUTS emits them
    ch_alignments  // [meta, bam, index]
    ch_regions     // [meta, BED to skip, BED to call]
    ch_reference   // [fasta, fai]
    ch_bwa_index
    ch_images      // [name: image]
    ch_core
    options

    main:
    ch_jobs = ch_alignments
        .join(ch_regions)
        .map { job -> [job[0].id, job] }
        .join(ch_samples.map { sample -> [sample.meta.id, sample.callers] })
        .map { _id, job, callers -> [callers, job] }

    outputs = [
        BREAKDANCER(jobs(ch_jobs, 'breakdancer'), ch_reference),
        BREAKSEQ2(jobs(ch_jobs, 'breakseq2'), ch_reference, breakseqLibrary(options.breakseq_library)),
        CNMOPS(jobs(ch_jobs, 'cnmops'), ch_reference),
        CNVNATOR(jobs(ch_jobs, 'cnvnator'), ch_reference),
        CNVPYTOR(jobs(ch_jobs, 'cnvpytor'), ch_reference, image(ch_images, 'cnvpytor')),
        DELLY(jobs(ch_jobs, 'delly'), ch_reference, image(ch_images, 'delly')),
        DYSGU(jobs(ch_jobs, 'dysgu'), ch_reference, image(ch_images, 'dysgu')),
        GRIDSS(jobs(ch_jobs, 'gridss'), ch_reference, ch_bwa_index),
        HYDRA(jobs(ch_jobs, 'hydra'), ch_reference),
        LUMPY(jobs(ch_jobs, 'lumpy'), ch_reference, image(ch_images, 'lumpy')),
        MANTA(jobs(ch_jobs, 'manta'), ch_reference),
        TIDDIT(jobs(ch_jobs, 'tiddit'), ch_reference, image(ch_images, 'tiddit')),
    ]
    ch_made = outputs.inject(channel.empty()) { all, output -> all.mix(output.calls) }
    ch_versions = outputs.inject(channel.empty()) { all, output -> all.mix(output.version) }

    ch_by_sample = ch_made
        .map { meta, caller, calls, _image -> [meta, [(caller): calls]] }
        .groupTuple()
        .map { meta, made -> [meta, made.sum().sort()] }
    ch_files = ch_by_sample.map { meta, made -> [meta, made.values().toList()] }
    ch_checked = CHECK_CALLS(ch_files, options.skip_failed_callers, ch_core)
        .join(ch_by_sample)
        .map { meta, failed, made -> [meta.id, made.findAll { _caller, calls -> !(calls.name in failed.tokenize()) }] }

    // An error elsewhere closes the channels early, which must not be reported as failed callers.
    ch_called = ch_samples
        .map { sample -> [sample.meta.id, sample] }
        .join(ch_checked, remainder: true)
        .toList()
        .filter { rows -> rows && !workflow.errorReport }
        .map { rows -> rows.collect { row -> withCalls(row[1], row[2] ?: [:]) }.sort { sample -> sample.name } }

    emit:
    samples = ch_called  // one list of [name:, files: [caller: file], failed: callers]
    images = ch_made.toList().map { all -> all.collectEntries { _meta, caller, _calls, name -> [caller, name] }.sort() }
    versions = versionMap(ch_versions)  // one [caller: version]
    results = ch_made.map { meta, _caller, calls, _image -> ["calls/${meta.id}/${calls.name}".toString(), calls] }
}
