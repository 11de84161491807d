process BWA_MEM {
    tag { "${meta.id} lane ${lane}" }
    label 'large'
    container { image }

    input:
    tuple val(meta), val(lane), path('reads_1'), path('reads_2')
    path index, stageAs: 'bwa/*'
    val image

    output:
    tuple val(meta), path("lane${lane}.bam"), emit: bam

    script:
    """
    # BWA exits 0 when one file ends early.
    first=\$(gzip -cdf reads_1 | grep -c . || echo unreadable) second=\$(gzip -cdf reads_2 | grep -c . || echo unreadable)
    if [[ \$first != "\$second" || \$first == *unreadable ]]; then
        echo "Error: ${meta.id}, lane ${lane}: the FASTQ files are empty, cut short or of different lengths." >&2
        exit 1
    fi

    # -K fixes the batch size, so that the result does not depend on the number of threads.
    bwt=(bwa/*.bwt)
    bwa mem -t ${task.cpus} -K 100000000 ${task.ext.args ?: ''} \\
        -R '@RG\\tID:${meta.id}.${lane}\\tSM:${meta.id}\\tLB:${meta.id}\\tPL:ILLUMINA' "\${bwt%.bwt}" reads_1 reads_2 \\
        | samtools fixmate -m -u - - \\
        | samtools sort -@ ${task.cpus} -l 1 -o lane${lane}.bam -
    """

    stub:
    """
    touch lane${lane}.bam
    """
}
