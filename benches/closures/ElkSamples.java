import java.io.File;
import org.semanticweb.elk.loading.Owl2StreamLoader;
import org.semanticweb.elk.owl.parsing.javacc.Owl2FunctionalStyleParserFactory;
import org.semanticweb.elk.reasoner.*;
import org.semanticweb.elk.reasoner.config.ReasonerConfiguration;
import org.semanticweb.elk.reasoner.stages.SimpleStageExecutor;

/** Prints ELK 0.4.3's mean seconds to realize each loaded file of a folder: the best of five passes. */
public class ElkSamples {
    public static void main(String[] arguments) throws Exception {
        org.apache.log4j.Logger.getRootLogger().setLevel(org.apache.log4j.Level.OFF);
        var configuration = ReasonerConfiguration.getConfiguration();
        configuration.setParameter(ReasonerConfiguration.NUM_OF_WORKING_THREADS, "1");
        configuration.setParameter(ReasonerConfiguration.INCREMENTAL_MODE_ALLOWED, "false");
        File[] files = new File(arguments[0]).listFiles();
        double best = Double.POSITIVE_INFINITY;
        for (int pass = 0; pass < 5; pass++) {
            long total = 0;
            for (File file : files) {
                var loader = new Owl2StreamLoader(new Owl2FunctionalStyleParserFactory(), file);
                Reasoner reasoner = new ReasonerFactory().createReasoner(loader, new SimpleStageExecutor(), configuration);
                reasoner.getAllClasses();
                long started = System.nanoTime();
                reasoner.getInstanceTaxonomy();
                total += System.nanoTime() - started;
                reasoner.shutdown();
            }
            best = Math.min(best, total / 1e9 / files.length);
        }
        System.out.println(best);
    }
}
