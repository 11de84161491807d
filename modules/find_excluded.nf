process FIND_EXCLUDED {
    tag { meta.id }
    label 'process_single'
    container { core.image }

    input:
    tuple val(meta), path("${meta.id}.bam"), path(index)
    path 'survey.tsv'
    val skip_auto
    val core

    output:
    tuple val(meta), path('regions/exclude.bed'), path('regions/include.bed'), emit: regions
    path "${meta.id}.excluded.bed", emit: listed

    script:
    """
    sv-weave pipeline exclusion ${meta.id}.bam survey.tsv --outdir regions ${skip_auto ? '--skip-auto-exclusion' : ''}
    mv regions/listed.bed ${meta.id}.excluded.bed
    """

    stub:
    """
    mkdir regions
    touch regions/{exclude,include}.bed ${meta.id}.excluded.bed
    """
}
