include { reportKills } from './shell'

process BAM_TO_FASTQ {
    tag { "${meta.id} lane ${lane}" }
    label 'process_medium'
    container { image }

    input:
    tuple val(meta), val(lane), path('given')
    tuple path('reference.fa'), path('reference.fa.fai')
    val image

    output:
    tuple val(meta), val(lane), path('reads_1.fastq.gz'), path('reads_2.fastq.gz'), emit: lane

    script:
    """
    ${reportKills()}
    samtools collate -@ ${task.cpus} -Ou --reference reference.fa given collating \\
        | samtools fastq -@ ${task.cpus} -n -1 reads_1.fastq.gz -2 reads_2.fastq.gz -0 /dev/null -s /dev/null -
    """

    stub:
    """
    touch reads_1.fastq.gz reads_2.fastq.gz
    """
}
