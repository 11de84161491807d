#!/usr/bin/env nextflow

include { REPORT } from './modules/report'
include { ALIGN } from './subworkflows/align'
include { CALL } from './subworkflows/call'
include { CATALOG } from './subworkflows/catalog'
include { COHORT } from './subworkflows/cohort'
include { DISCOVER } from './subworkflows/discover'
include { GENOTYPE } from './subworkflows/genotype'
include { INPUTS } from './subworkflows/inputs'
include { lockResults } from './subworkflows/lock'
include { checkOptions ; checkPlatform ; helpText ; readOptions } from './subworkflows/options'
include { PLOTS } from './subworkflows/plots'
include { PROVENANCE } from './subworkflows/provenance'
include { PUBLISH } from './subworkflows/publish'
include { TRAIN } from './subworkflows/train'
include { VERIFY } from './subworkflows/verify'

workflow SV_WEAVE {
    take:
    options  // the parameters, checked and typed

    main:
    INPUTS(options)
    ch_core = INPUTS.out.core
    ch_images = INPUTS.out.images

    // Reads to calls. Samples that come as callers' files pass through.
    ALIGN(INPUTS.out.samples, INPUTS.out.fasta, ch_images.map { images -> images.bwa }, ch_core, options)
    ch_reads = ALIGN.out.alignments
    ch_reference = ALIGN.out.reference
    CALL(INPUTS.out.samples, ch_reads, ALIGN.out.regions, ch_reference, ALIGN.out.bwa_index, ch_images, ch_core, options)
    CATALOG(INPUTS.out.samples, CALL.out.samples, ch_reads, ch_reference, ch_core, options)
    ch_samples = CATALOG.out.samples

    // Calls to a genotyped, annotated cohort.
    TRAIN(ch_samples, ch_reference, ch_core, options)
    DISCOVER(ch_samples, TRAIN.out.model, ch_reference, ch_core, options)
    ch_fused = DISCOVER.out.fused
    COHORT(ch_samples, ch_fused, ch_reference, ch_core, options)
    GENOTYPE(COHORT.out, ch_reads, ch_reference, ch_core, options)

    // What the lab should verify, and the report.
    VERIFY(ch_fused, ch_reference, ALIGN.out.alt, ALIGN.out.bwa_index, ch_core, options)
    PLOTS(GENOTYPE.out.vcf, ch_reads, ch_core)
    PROVENANCE(ch_samples, INPUTS.out.versions.mix(ALIGN.out.versions, CALL.out.versions), CALL.out.images, options)
    REPORT(
        PROVENANCE.out.run,
        ch_fused,
        GENOTYPE.out.vcf,
        ALIGN.out.qc,
        DISCOVER.out.evaluation,
        TRAIN.out.diagnosis,
        VERIFY.out.targets,
        PLOTS.out,
        ch_core,
    )

    ch_results = REPORT.out.report
        .mix(REPORT.out.multiqc)
        .map { path -> [path.name, path] }
        .mix(ALIGN.out.results, CALL.out.results, CATALOG.out.results, TRAIN.out.results, DISCOVER.out.results)
        .mix(GENOTYPE.out.results, VERIFY.out.results, PROVENANCE.out.results)
    PUBLISH(ch_results, REPORT.out.report, INPUTS.out.files, options)
}

// Later samples are genotyped at an earlier cohort's sites. Nothing is called, and the earlier samples' files are not needed.
workflow ADD_SAMPLES {
    take:
    options

    main:
    INPUTS(options)
    ALIGN(INPUTS.out.samples, INPUTS.out.fasta, INPUTS.out.images.map { images -> images.bwa }, INPUTS.out.core, options)
    GENOTYPE(channel.value([options.add_to_cohort]), ALIGN.out.alignments, ALIGN.out.reference, INPUTS.out.core, options)
    PROVENANCE(channel.value([]), INPUTS.out.versions.mix(ALIGN.out.versions), channel.value([:]), options)
    PUBLISH(ALIGN.out.results.mix(GENOTYPE.out.results, PROVENANCE.out.results), GENOTYPE.out.vcf, INPUTS.out.files, options)
}

workflow {
    def options = readOptions(params)
    if (options.help) {
        println(helpText())
    }
    else {
        checkPlatform(options)
        checkOptions(options)
        lockResults(options.outdir)
        if (options.add_to_cohort) {
            ADD_SAMPLES(options)
        }
        else {
            SV_WEAVE(options)
        }
    }
}
