include { DIAGNOSE } from '../modules/diagnose'
include { FIT } from '../modules/fit'
include { taskSheet ; withTruth ; withoutReads ; withoutTruthFiles } from './sheet'

def evenlySpaced(samples, most) {
    samples.collate(1, Math.ceil(samples.size() / most) as Integer).collect { one -> one[0] }
}

workflow TRAIN {
    take:
    ch_samples    // one list of [name:, files:, sex:, reads:]
    ch_reference  // [fasta, fai]
    ch_core
    options

    main:
    ch_training = ch_samples.map { all -> withoutReads(withTruth(all)) }.filter { some -> some && !options.model }
    FIT(
        ch_training.map { some -> taskSheet(some) },
        ch_reference,
        [options.mask ?: [], options.confident ?: []],
        options.subMap(['method', 'known_sites', 'seed']),
        ch_core,
    )
    ch_model = FIT.out.model.ifEmpty(options.model ?: [])

    ch_some = ch_samples.map { all -> taskSheet(withoutReads(withoutTruthFiles(evenlySpaced(all, 100)))) }
    DIAGNOSE(ch_some, ch_model, ch_reference, options.mask ?: [], options.subMap(['seed']), ch_core)
    DIAGNOSE.out.verdict.subscribe { verdict -> log.info(verdict.trim()) }

    emit:
    model = ch_model  // a file, or [] for the shipped model
    diagnosis = DIAGNOSE.out.folder
    results = FIT.out.model.mix(DIAGNOSE.out.folder).map { path -> [path.name, path] }
}
