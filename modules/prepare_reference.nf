include { reportKills ; versionAfter } from './shell'

// Callers need an uncompressed, indexed FASTA, and the user's folder is never written to.
process PREPARE_REFERENCE {
    label 'process_single'
    container { image }

    input:
    path fasta, stageAs: 'given.fa'
    val image

    output:
    tuple path('reference.fa'), path('reference.fa.fai'), emit: reference
    tuple val('samtools'), eval("${versionAfter('', 'samtools --version-only')}"), emit: version

    script:
    """
    ${reportKills()}
    gzip -cdf given.fa | tr -d '\\r' > reference.fa
    samtools faidx reference.fa
    """

    stub:
    """
    touch reference.fa reference.fa.fai
    """
}
