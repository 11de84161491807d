process GENOTYPING_SITES {
    label 'small'
    container { core.image }

    input:
    tuple path(cohort), path(index)
    tuple path('reference.fa'), path('reference.fa.fai')
    val core

    output:
    path 'sites.vcf', emit: sites

    script:
    """
    sv-weave pipeline sites ${cohort} --fasta reference.fa --out sites.vcf
    """

    stub:
    """
    touch sites.vcf
    """
}
