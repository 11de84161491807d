process COHORT_JOIN {
    label 'process_single'
    container { core.image }

    input:
    path parts
    val core

    output:
    path 'cohort.*', emit: files

    script:
    """
    sv-weave cohort-join ${parts} --out cohort.vcf.gz
    """

    stub:
    """
    touch cohort.vcf.gz cohort.vcf.gz.tbi
    """
}
