include { PRIMERS } from '../modules/primers'
include { SELECT } from '../modules/select'
include { beside } from './paths'

workflow VERIFY {
    take:
    ch_fused      // a folder
    ch_reference  // [fasta, fai]; with no fasta there are no primers
    ch_bwa_index  // its files, or []
    ch_core
    options

    main:
    SELECT(ch_fused, options.subMap(['budget', 'strategy', 'seed']), ch_core)
    PRIMERS(
        SELECT.out.targets,
        ch_reference.filter { fasta, _fai -> fasta && !options.skip_primers },
        ch_bwa_index,
        [options.snps ?: [], beside(options.snps, ['tbi'])],
        ch_core,
    )

    emit:
    SELECT.out.targets
}
