include { flags } from './shell'

process ALIGNMENT_QC {
    tag { meta.id }
    label 'small'
    container { core.image }

    input:
    tuple val(meta), path("${meta.id}.bam"), path(index), val(repairs)
    tuple path('reference.fa'), path('reference.fa.fai')
    val core

    output:
    tuple val(meta), path("${meta.id}.qc.json"), emit: qc

    script:
    """
    sv-weave pipeline qc ${meta.id}.bam --fasta reference.fa --out ${meta.id}.qc.json \\
        ${flags([sample: meta.name, sex: meta.sex, repairs: repairs.join(' ')])}
    """

    stub:
    """
    echo '{"sex": "unknown", "warnings": []}' > ${meta.id}.qc.json
    """
}
