process SURVEY_REFERENCE {
    label 'process_single'
    container { core.image }

    input:
    tuple path('reference.fa'), path('reference.fa.fai')
    path alt, stageAs: 'reference.fa.alt'
    path exclude, stageAs: 'exclude_bed'
    val core

    output:
    path 'survey.tsv', emit: survey
    path 'contigs.alt', emit: alt

    script:
    """
    sv-weave pipeline survey reference.fa --out survey.tsv ${exclude ? '--exclude-bed exclude_bed' : ''} > contigs.alt
    """

    stub:
    """
    touch survey.tsv contigs.alt
    """
}
