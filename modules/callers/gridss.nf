process GRIDSS {
    tag { meta.id }
    label 'large'
    label 'caller'
    container 'quay.io/biocontainers/gridss:2.13.2--h96c455f_6'

    input:
    tuple val(meta), path("${meta.id}.bam"), path(index)
    tuple path('reference.fa'), path('reference.fa.fai')
    path exclude
    path bwa_index, stageAs: 'bwa/*'

    output:
    tuple val(meta), val('gridss'), path('gridss.vcf.gz'), val("${task.container}"), emit: calls

    script:
    """
    rm -rf scratch gridss.vcf.gz* reference.fa.{amb,ann,bwt,pac,sa,alt,img,dict,gridsscache,lock}
    for file in bwa/*; do ln -s "\$file" "reference.fa.\${file##*.}"; done
    gridss --reference reference.fa --output gridss.vcf.gz --workingdir scratch --assembly scratch/assembly.bam \\
        --threads ${Math.min(task.cpus, 8)} --jvmheap ${Math.min(task.memory.toMega() * 0.75 as Integer, 31000)}m \\
        ${exclude ? "--blacklist ${exclude}" : ''} ${task.ext.args ?: ''} ${meta.id}.bam
    rm -r scratch
    """

    stub:
    """
    touch gridss.vcf.gz
    """
}
