include { reportKills } from './shell'

// Always indexes afresh: the user's index may be stale, and indexing finds damage anywhere in the file.
process REPAIR_ALIGNMENT {
    tag { meta.id }
    label 'process_medium'
    container { image }

    input:
    tuple val(meta), path('given'), val(repairs)
    tuple path('reference.fa'), path('reference.fa.fai')
    val image

    output:
    tuple val(meta), path("${meta.id}.bam*"), emit: files  // the index, after the BAM if there were repairs

    script:
    def steps = [
        read_groups: "samtools addreplacerg -m overwrite_all -u -r ID:${meta.id} -r SM:${meta.id} -r LB:${meta.id} -",
        split_reads: 'drop-foreign-splits',
        order: "samtools sort -@ ${task.cpus} -u -",
    ].subMap(repairs).values()
    def bam = repairs ? "${meta.id}.bam" : 'given'
    def read = "samtools view -@ ${task.cpus} -h -T reference.fa given"
    def write = "samtools view -@ ${task.cpus} -b -o ${bam} -"
    """
    ${reportKills()}
    ${repairs ? [read, steps, write].flatten().join(' | ') : ''}
    # A BAI index cannot hold contigs over 512 Mb.
    samtools index -@ ${task.cpus} -o ${meta.id}.bam.bai ${bam} \\
        || { rm -f ${meta.id}.bam.bai; samtools index -c -@ ${task.cpus} -o ${meta.id}.bam.csi ${bam}; }
    """

    stub:
    """
    touch ${meta.id}.bam.bai
    """
}
