include { linkBwaIndex ; reportKills ; versionAfter } from './shell'

process BWA_MEM {
    tag { "${meta.id} lane ${lane} chunk ${chunk}" }
    label 'process_high'
    container { image }

    input:
    tuple val(meta), val(lane), val(chunk), path('reads_1'), path('reads_2')
    path index, stageAs: 'bwa/*'
    val image

    output:
    tuple val(meta), path("lane${lane}.${chunk}.bam"), emit: bam
    tuple val('bwa'), eval("${versionAfter('Version: ', 'bwa')}"), emit: version

    script:
    """
    ${reportKills()}
    ${linkBwaIndex()}
    rm -f sorting.*
    # -K fixes the batch size, so that the result does not depend on the number of threads.
    bwa mem -t ${task.cpus} -K 100000000 ${task.ext.args ?: ''} \\
        -R '@RG\\tID:${meta.id}.${lane}\\tSM:${meta.id}\\tLB:${meta.id}\\tPL:ILLUMINA' reference.fa reads_1 reads_2 \\
        | samtools fixmate -m -u - - \\
        | samtools sort -@ ${Math.min(task.cpus, 4)} -m 512M -l 1 -T sorting -o lane${lane}.${chunk}.bam -
    """

    stub:
    """
    touch lane${lane}.${chunk}.bam
    """
}
