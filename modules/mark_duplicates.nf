process MARK_DUPLICATES {
    tag { meta.id }
    label 'medium'
    container { image }

    input:
    tuple val(meta), path(lanes)
    val image

    output:
    tuple val(meta), path("${meta.id}.bam"), path("${meta.id}.bam.{bai,csi}"), emit: alignment

    script:
    """
    samtools merge -@ ${task.cpus} -u -o - ${lanes} | samtools markdup -@ ${task.cpus} ${task.ext.args ?: ''} - ${meta.id}.bam
    # A BAI index cannot hold contigs over 512 Mb.
    samtools index -@ ${task.cpus} ${meta.id}.bam || samtools index -c -@ ${task.cpus} ${meta.id}.bam
    """

    stub:
    """
    touch ${meta.id}.bam ${meta.id}.bam.bai
    """
}
