process BWA_INDEX {
    label 'process_low'
    label 'serial'
    container { image }

    input:
    tuple path('reference.fa'), path('reference.fa.fai')
    val image

    output:
    path 'index.*', emit: index

    script:
    """
    bwa index -p index reference.fa
    """

    stub:
    """
    touch index.{amb,ann,bwt,pac,sa}
    """
}
