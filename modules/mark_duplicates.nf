include { reportKills } from './shell'

process MARK_DUPLICATES {
    tag { meta.id }
    label 'process_medium'
    container { image }

    input:
    tuple val(meta), path(chunks)
    val image

    output:
    tuple val(meta), path("${meta.id}.bam"), path("${meta.id}.bam.{bai,csi}"), emit: alignment

    script:
    """
    ${reportKills()}
    samtools merge -@ ${task.cpus} -c -p -u -o - ${chunks} | samtools markdup -@ ${task.cpus} ${task.ext.args ?: ''} - ${meta.id}.bam
    # A BAI index cannot hold contigs over 512 Mb.
    samtools index -@ ${task.cpus} ${meta.id}.bam || samtools index -c -@ ${task.cpus} ${meta.id}.bam
    """

    stub:
    """
    touch ${meta.id}.bam ${meta.id}.bam.bai
    """
}
