include { COHORT_JOIN } from '../modules/cohort_join'
include { COHORT_PART } from '../modules/cohort_part'
include { EVALUATE } from '../modules/evaluate'
include { FUSE } from '../modules/fuse'
include { GATHER } from '../modules/gather'
include { taskSheet ; withTruth ; withoutTruthFiles } from './sheet'

def cohortParts(samples, samples_per_part) {
    def parts = Math.min(24, Math.ceil(samples / samples_per_part) as Integer)
    (1..parts).collect { part -> [part, parts] }
}

workflow DISCOVER {
    take:
    ch_samples      // one list of [name:, files:]
    ch_model        // a file, or []
    ch_reference    // [fasta, fai]
    ch_cohort_name  // of the merged VCF
    ch_core
    options

    main:
    ch_batches = ch_samples.flatMap { all -> withoutTruthFiles(all).collate(options.batch_size as Integer) }
    FUSE(
        ch_batches.map { batch -> taskSheet(batch) },
        ch_model,
        ch_reference,
        options.mask ?: [],
        options.subMap(['min_precision', 'min_recall']),
        ch_core,
    )
    ch_fused = GATHER(FUSE.out.folder.collect(sort: true), ch_core)

    ch_parts = ch_samples.flatMap { all -> cohortParts(all.size(), options.cohort_part_size) }
    COHORT_PART(ch_parts, ch_fused, ch_reference, options.subMap(['missing']), ch_core)
    COHORT_JOIN(COHORT_PART.out.vcf.collect(sort: { vcf -> vcf.name }), ch_cohort_name, ch_core)

    // A model is never scored on the samples that it was trained on, so cross-validation needs at least two.
    ch_assessed = ch_samples
        .map { all -> withTruth(all) }
        .filter { some -> options.evaluation_rounds && some.size() >= (options.model ? 1 : 2) }
    EVALUATE(
        ch_assessed.map { some -> taskSheet(some) },
        options.model ? ch_fused : [],
        ch_reference,
        [options.mask ?: [], options.confident ?: []],
        [method: options.method, rounds: options.evaluation_rounds, seed: options.seed],
        ch_core,
    )

    emit:
    fused = ch_fused                              // a folder
    cohort = COHORT_JOIN.out.vcf                  // [vcf, index]
    evaluation = EVALUATE.out.folder.ifEmpty([])  // a folder, or []
}
