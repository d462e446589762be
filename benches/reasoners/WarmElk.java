import java.io.File;
import org.semanticweb.elk.loading.Owl2StreamLoader;
import org.semanticweb.elk.owl.parsing.javacc.Owl2FunctionalStyleParserFactory;
import org.semanticweb.elk.reasoner.*;
import org.semanticweb.elk.reasoner.config.ReasonerConfiguration;
import org.semanticweb.elk.reasoner.stages.SimpleStageExecutor;

/** Prints the seconds that ELK 0.4.3 takes to classify a loaded file: the best of five in one JVM. */
public class WarmElk {
    public static void main(String[] arguments) throws Exception {
        org.apache.log4j.Logger.getRootLogger().setLevel(org.apache.log4j.Level.OFF);
        var configuration = ReasonerConfiguration.getConfiguration();
        configuration.setParameter(ReasonerConfiguration.NUM_OF_WORKING_THREADS, "2");
        configuration.setParameter(ReasonerConfiguration.INCREMENTAL_MODE_ALLOWED, "false");
        double best = Double.POSITIVE_INFINITY;
        for (int run = 0; run < 5; run++) {
            var loader = new Owl2StreamLoader(new Owl2FunctionalStyleParserFactory(), new File(arguments[0]));
            Reasoner reasoner = new ReasonerFactory().createReasoner(loader, new SimpleStageExecutor(), configuration);
            reasoner.getAllClasses();
            long started = System.nanoTime();
            reasoner.getTaxonomyQuietly();
            best = Math.min(best, (System.nanoTime() - started) / 1e9);
            reasoner.shutdown();
        }
        System.out.printf("%.3f%n", best);
    }
}
