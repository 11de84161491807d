include { excludeOption ; linkBwaIndex ; versionAfter } from '../shell'

process GRIDSS {
    tag { meta.id }
    label 'process_high'
    label 'process_long'
    label 'caller'
    container 'quay.io/biocontainers/gridss:2.13.2--h96c455f_6'

    input:
    tuple val(meta), path("${meta.id}.bam"), path(index), path('exclude.bed'), path('include.bed')
    tuple path('reference.fa'), path('reference.fa.fai')
    path bwa_index, stageAs: 'bwa/*'

    output:
    tuple val(meta), val('gridss'), path('gridss.vcf.gz'), val("${task.container}"), emit: calls
    tuple val('gridss'), eval("${versionAfter('##gridssVersion=', 'gzip -cd gridss.vcf.gz')}"), emit: version

    script:
    """
    rm -rf scratch gridss.vcf.gz* reference.fa.{amb,ann,bwt,pac,sa,alt,img,dict,gridsscache,tmp.gridsslock}
    ${linkBwaIndex()}
    gridss --reference reference.fa --output gridss.vcf.gz --workingdir scratch --assembly scratch/assembly.bam \\
        --threads ${Math.min(task.cpus, 8)} --jvmheap ${Math.min(task.memory.toMega() * 0.75 as Integer, 31000)}m \\
        ${excludeOption('--blacklist')} ${task.ext.args ?: ''} ${meta.id}.bam
    rm -r scratch
    """

    stub:
    """
    touch gridss.vcf.gz
    """
}
