include { PRIMERS } from '../modules/primers'
include { SELECT } from '../modules/select'
include { beside } from './paths'

workflow VERIFY {
    take:
    ch_fused      // a folder
    ch_reference  // [fasta, fai]; with no fasta there are no primers
    ch_alt        // BWA's list of ALT contigs, or []
    ch_bwa_index  // its files, or []
    ch_core
    options

    main:
    SELECT(ch_fused, options.subMap(['budget', 'strategy', 'seed']), ch_core)
    PRIMERS(
        SELECT.out.targets,
        ch_reference.filter { fasta, _fai -> fasta && !options.skip_primers },
        ch_alt,
        ch_bwa_index,
        [options.snps ?: [], beside(options.snps, ['tbi'])],
        ch_core,
    )

    emit:
    // Held until the primers are done, so that the report is the last step of a run.
    targets = PRIMERS.out.assays.toList().merge(SELECT.out.targets) { _assays, targets -> targets }
    results = SELECT.out.targets.mix(PRIMERS.out.assays, PRIMERS.out.order).map { path -> [path.name, path] }
}
