include { EVALUATE } from '../modules/evaluate'
include { FUSE } from '../modules/fuse'
include { GATHER } from '../modules/gather'
include { taskSheet ; withTruth ; withoutReads ; withoutTruthFiles } from './sheet'

// A sample with reads is fused alone, so that no task stages more than one BAM.
def batches(samples, size) {
    samples.findAll { sample -> sample.reads }.collate(1) + samples.findAll { sample -> !sample.reads }.collate(size)
}

workflow DISCOVER {
    take:
    ch_samples    // one list of [name:, files:, sex:, reads:]
    ch_model      // a file, or []
    ch_reference  // [fasta, fai]
    ch_core
    options

    main:
    def threshold = options.subMap(['min_precision', 'min_recall'])
    ch_batches = ch_samples.flatMap { all -> batches(withoutTruthFiles(all), options.batch_size as Integer).findAll() }
    FUSE(
        ch_batches.map { batch -> [batch[0].name] + taskSheet(batch) },
        ch_model,
        ch_reference,
        [options.mask ?: [], options.par ?: []],
        threshold,
        ch_core,
    )
    ch_folders = FUSE.out.folder.collect(sort: true)
    GATHER(ch_folders.filter { folders -> folders.size() > 1 }, ch_core)
    ch_fused = GATHER.out.folder.mix(ch_folders.filter { folders -> folders.size() == 1 }.map { folders -> folders[0] }).first()

    // A model is never scored on the samples that it was trained on, so cross-validation needs at least two.
    ch_assessed = ch_samples
        .map { all -> withoutReads(withTruth(all)) }
        .filter { some -> options.evaluation_rounds && some.size() >= (options.model ? 1 : 2) }
    EVALUATE(
        ch_assessed.map { some -> taskSheet(some) },
        options.model ? ch_fused : [],
        ch_reference,
        [options.mask ?: [], options.confident ?: []],
        options.subMap(['method', 'known_sites', 'seed']) + threshold + [rounds: options.evaluation_rounds],
        ch_core,
    )

    emit:
    fused = ch_fused                              // a folder
    evaluation = EVALUATE.out.folder.ifEmpty([])  // a folder, or []
    results = ch_fused.mix(EVALUATE.out.folder).map { folder -> [folder.name, folder] }
}
