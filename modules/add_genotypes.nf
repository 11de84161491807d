process ADD_GENOTYPES {
    label 'medium'
    container { core.image }

    input:
    tuple stdin, path(genotypes, stageAs: 'input?')
    tuple path(merged), path(index)
    val core

    output:
    tuple path('cohort.vcf.gz'), path('cohort.vcf.gz.{tbi,csi}'), emit: vcf

    script:
    """
    sv-weave pipeline link-sheet --out samples/sheet.csv
    sv-weave pipeline add-genotypes ${merged} --sheet samples/sheet.csv --out cohort.vcf.gz
    """

    stub:
    """
    touch cohort.vcf.gz cohort.vcf.gz.tbi
    """
}
