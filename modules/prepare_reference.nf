// Callers need an uncompressed, indexed FASTA, and the user's folder is never written to.
process PREPARE_REFERENCE {
    label 'small'
    container { image }

    input:
    path fasta, stageAs: 'given.fa'
    val image

    output:
    tuple path('reference.fa'), path('reference.fa.fai'), emit: reference

    script:
    """
    gzip -cdf given.fa | tr -d '\\r' > reference.fa
    samtools faidx reference.fa
    """

    stub:
    """
    touch reference.fa reference.fa.fai
    """
}
