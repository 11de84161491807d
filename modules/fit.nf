include { flags } from './shell'

process FIT {
    label 'process_medium'
    container { core.image }

    input:
    tuple stdin, path(calls, stageAs: 'input?')
    tuple path(fasta, stageAs: 'reference.fa'), path(fai, stageAs: 'reference.fa.fai')
    tuple path(mask, stageAs: 'mask.bed'), path(confident, stageAs: 'confident.bed')
    val settings
    val core

    output:
    path 'model.json', emit: model

    script:
    """
    sv-weave pipeline link-sheet --out samples/sheet.csv
    sv-weave fit samples/sheet.csv --out model.json --threads ${task.cpus} \\
        ${flags([fasta: fasta, mask: mask, confident: confident] + settings)} ${task.ext.args ?: ''}
    """

    stub:
    """
    touch model.json
    """
}
