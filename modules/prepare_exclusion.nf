process PREPARE_EXCLUSION {
    label 'small'
    container { core.image }

    input:
    path 'given.bed'
    tuple path('reference.fa'), path('reference.fa.fai')
    val core

    output:
    path 'exclude.bed', emit: bed

    script:
    """
    sv-weave pipeline exclusion given.bed --fasta reference.fa --out exclude.bed
    """

    stub:
    """
    echo > exclude.bed
    """
}
