#!/usr/bin/env nextflow

include { REPORT } from './modules/report'
include { ALIGN } from './subworkflows/align'
include { CALL } from './subworkflows/call'
include { DISCOVER } from './subworkflows/discover'
include { GENOTYPE } from './subworkflows/genotype'
include { INPUTS } from './subworkflows/inputs'
include { checkOptions ; checkPlatform ; helpText ; readOptions } from './subworkflows/options'
include { describeRun } from './subworkflows/results'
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
    ch_reference = ALIGN.out.reference
    CALL(INPUTS.out.samples, ALIGN.out.alignments, ALIGN.out.regions, ch_reference, ALIGN.out.bwa_index, ch_images, ch_core, options)

    // Calls to a cohort. The merged VCF is the final one unless reads genotype it.
    ch_genotyped = ALIGN.out.alignments.filter { _alignment -> !options.skip_genotyping }
    ch_cohort_name = ch_genotyped.count().map { count -> count ? 'merged' : 'cohort' }
    TRAIN(CALL.out.samples, ch_reference, ch_core, options)
    DISCOVER(CALL.out.samples, TRAIN.out.model, ch_reference, ch_cohort_name, ch_core, options)
    GENOTYPE(DISCOVER.out.cohort, ch_genotyped, ch_reference, ch_images.map { images -> images.delly }, ch_core)

    // What the lab should verify, and the report.
    ch_fused = DISCOVER.out.fused
    VERIFY(ch_fused, ch_reference, ALIGN.out.bwa_index, ch_core, options)
    ch_run = CALL.out.samples.merge(CALL.out.images) { samples, images -> describeRun(options, samples, images) }
    REPORT(ch_run, ch_fused, GENOTYPE.out, ALIGN.out.qc, DISCOVER.out.evaluation, TRAIN.out.diagnosis, VERIFY.out, ch_core)
}

workflow {
    def options = readOptions(params)
    if (options.help) {
        println(helpText())
    }
    else {
        checkPlatform(options)
        checkOptions(options)
        SV_WEAVE(options)
    }
}
