include { flags } from './shell'

process ADD_GENOTYPES {
    label 'process_medium'
    container { core.image }

    input:
    path genotypes, stageAs: 'genotypes/?.vcf.gz'
    path 'merged.vcf.gz'
    path ped, stageAs: 'family.ped'
    val core

    output:
    path 'cohort.*', emit: files

    script:
    """
    sv-weave add-genotypes merged.vcf.gz genotypes --out cohort.vcf.gz --threads ${task.cpus} ${flags([ped: ped])} ${task.ext.args ?: ''}
    """

    stub:
    """
    touch cohort.vcf.gz cohort.vcf.gz.tbi
    """
}
