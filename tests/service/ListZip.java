import java.util.zip.ZipEntry;
import java.util.zip.ZipInputStream;

/** Lists a ZIP from standard input, reading it as a LIMS reads a download. */
class ListZip {
    public static void main(String[] arguments) throws Exception {
        ZipInputStream zip = new ZipInputStream(System.in);
        for (ZipEntry entry; (entry = zip.getNextEntry()) != null; ) {
            System.out.println(entry.getName() + " " + zip.readAllBytes().length);
        }
    }
}
