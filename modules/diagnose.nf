include { flags } from './shell'

process DIAGNOSE {
    label 'process_medium'
    container { core.image }

    input:
    tuple stdin, path(calls, stageAs: 'input?')
    path model, stageAs: 'model.json'
    tuple path(fasta, stageAs: 'reference.fa'), path(fai, stageAs: 'reference.fa.fai')
    path mask, stageAs: 'mask.bed'
    val settings
    val core

    output:
    path 'diagnosis', emit: folder
    stdout emit: verdict

    script:
    """
    sv-weave pipeline link-sheet --out samples/sheet.csv
    sv-weave diagnose samples/sheet.csv --outdir diagnosis --threads ${task.cpus} \\
        ${flags([model: model, fasta: fasta, mask: mask] + settings)} ${task.ext.args ?: ''}
    """

    stub:
    """
    mkdir diagnosis
    """
}
