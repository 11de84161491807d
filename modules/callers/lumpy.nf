process LUMPY {
    tag { meta.id }
    label 'serial'
    label 'caller'
    container { image }

    input:
    tuple val(meta), path("${meta.id}.bam"), path(index)
    tuple path('reference.fa'), path('reference.fa.fai')
    path exclude
    val image

    output:
    tuple val(meta), val('lumpy'), path('lumpy.vcf.gz'), val("${task.container}"), emit: calls

    script:
    """
    lumpy_filter -f reference.fa ${meta.id}.bam split.bam discordant.bam ${task.cpus}
    lumpyexpress -B ${meta.id}.bam -S split.bam -D discordant.bam -R reference.fa -o lumpy.vcf \\
        ${exclude ? "-x ${exclude}" : ''} ${task.ext.args ?: ''}
    gzip -f lumpy.vcf
    rm split.bam discordant.bam
    """

    stub:
    """
    touch lumpy.vcf.gz
    """
}
