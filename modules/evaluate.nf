include { flags } from './shell'

// Scores a fused folder, or without one the method, on samples held out of training.
process EVALUATE {
    label 'process_medium'
    container { core.image }

    input:
    tuple stdin, path(calls, stageAs: 'input?')
    path fused, stageAs: 'fused'
    tuple path(fasta, stageAs: 'reference.fa'), path(fai, stageAs: 'reference.fa.fai')
    tuple path(mask, stageAs: 'mask.bed'), path(confident, stageAs: 'confident.bed')
    val settings
    val core

    output:
    path 'evaluation', emit: folder

    script:
    def subject = fused ? [fused: fused] : settings
    """
    sv-weave pipeline link-sheet --out samples/sheet.csv
    sv-weave evaluate samples/sheet.csv --outdir evaluation --threads ${task.cpus} \\
        ${flags([fasta: fasta, mask: mask, confident: confident] + subject)} ${task.ext.args ?: ''}
    """

    stub:
    """
    mkdir evaluation
    """
}
