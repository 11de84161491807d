include { flags } from './shell'

process COHORT_PART {
    tag { "${part}/${parts}" }
    label 'medium'
    container { core.image }

    input:
    tuple val(part), val(parts)
    path 'fused'
    tuple path(fasta, stageAs: 'reference.fa'), path(fai, stageAs: 'reference.fa.fai')
    val settings
    val core

    output:
    path "part${part}.vcf.gz", emit: vcf

    script:
    """
    sv-weave cohort fused --part ${part}/${parts} --out part${part}.vcf.gz --threads ${task.cpus} \\
        ${flags([fasta: fasta] + settings)} ${task.ext.args ?: ''}
    """

    stub:
    """
    touch part${part}.vcf.gz
    """
}
