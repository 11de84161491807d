include { quote } from './shell'

// The few reads that the report's plots need, so that no task has to stage every sample's BAM.
process PLOT_READS {
    tag { meta.id }
    label 'process_single'
    container { core.image }

    input:
    tuple val(meta), path("${meta.id}.bam"), path("${meta.id}.bam.bai")
    path 'plots.tsv'
    val core

    output:
    path "${meta.id}.reads.json", emit: reads

    script:
    """
    sv-weave pipeline plot-reads plots.tsv ${meta.id}.bam --sample ${quote(meta.name)} --out ${meta.id}.reads.json
    """

    stub:
    """
    touch ${meta.id}.reads.json
    """
}
