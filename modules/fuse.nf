include { flags } from './shell'

process FUSE {
    tag { first }
    label 'process_medium'
    container { core.image }

    input:
    tuple val(first), stdin, path(calls, stageAs: 'input?')
    path model, stageAs: 'model.json'
    tuple path(fasta, stageAs: 'reference.fa'), path(fai, stageAs: 'reference.fa.fai')
    tuple path(mask, stageAs: 'mask.bed'), path(par, stageAs: 'par.bed')
    val settings
    val core

    output:
    path 'fused', emit: folder

    script:
    """
    sv-weave pipeline link-sheet --out samples/sheet.csv
    sv-weave fuse samples/sheet.csv --outdir fused --threads ${task.cpus} \\
        ${flags([model: model, fasta: fasta, mask: mask, par: par] + settings)} ${task.ext.args ?: ''}
    """

    stub:
    """
    mkdir fused
    """
}
