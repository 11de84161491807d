include { flags } from './shell'

// htslib reads a CSI index under a BAI's name too.
process ALIGNMENT_QC {
    tag { meta.id }
    label 'process_single'
    container { core.image }

    input:
    tuple val(meta), path("${meta.id}.bam"), path("${meta.id}.bam.bai"), val(repairs)
    tuple path('reference.fa'), path(fai, stageAs: 'reference.fa.fai')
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
