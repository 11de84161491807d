include { excludeOption ; versionAfter } from '../shell'

process LUMPY {
    tag { meta.id }
    label 'process_low'
    label 'process_long'
    label 'serial'
    label 'caller'
    container { image }

    input:
    tuple val(meta), path("${meta.id}.bam"), path(index), path('exclude.bed'), path('include.bed')
    tuple path('reference.fa'), path('reference.fa.fai')
    val image

    output:
    tuple val(meta), val('lumpy'), path('lumpy.vcf.gz'), val("${task.container}"), emit: calls
    tuple val('lumpy'), eval("${versionAfter('Version: ', 'dpkg --status lumpy-sv')}"), emit: version

    script:
    """
    lumpy_filter -f reference.fa ${meta.id}.bam all.split.bam all.discordant.bam 1
    # LUMPY's own exclusion applies only after it has worked on a pile-up's reads.
    for kind in split discordant; do samtools view -b -L include.bed -o \$kind.bam all.\$kind.bam; done
    lumpyexpress -B ${meta.id}.bam -S split.bam -D discordant.bam -R reference.fa -o lumpy.vcf ${excludeOption('-x')} ${task.ext.args ?: ''}
    gzip -f lumpy.vcf
    rm {all.,}{split,discordant}.bam
    """

    stub:
    """
    touch lumpy.vcf.gz
    """
}
