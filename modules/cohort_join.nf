process COHORT_JOIN {
    label 'small'
    container { core.image }

    input:
    path parts
    val name
    val core

    output:
    tuple path("${name}.vcf.gz"), path("${name}.vcf.gz.{tbi,csi}"), emit: vcf

    script:
    """
    sv-weave cohort-join ${parts} --out ${name}.vcf.gz
    """

    stub:
    """
    touch ${name}.vcf.gz ${name}.vcf.gz.tbi
    """
}
